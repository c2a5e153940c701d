"""The study of run prediction by Chennupati, Azad and Ryan."""
