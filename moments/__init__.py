"""The mathematics of random masks: laws, exact instances, moments and bounds."""
