"""From a built model to a fitted and calibrated one."""
