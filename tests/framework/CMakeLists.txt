quadrille_add_tests(framework)
add_dependencies(test_framework hits outdated.baseline simulation testing)
