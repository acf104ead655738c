"""Fits the log-odds by which `tyto scene` joins sounds and makes objects of them."""
