"""Soft traits, such as height or eye colour, as evidence beside a biometric score."""
