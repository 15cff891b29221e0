"""scikit-learn classifiers that the papers use and scikit-learn lacks: C4.5, CN2 and an ALECO-2 network."""
