quadrille_add_tests(truth)
add_dependencies(test_truth matching)
