"""`./dev bench`. docs/performance.md gives the method and the figures."""
