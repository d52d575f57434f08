if("cuda" IN_LIST QUADRILLE_TARGETS)
  quadrille_add_tests(cuda)
endif()
