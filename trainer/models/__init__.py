"""Model families. `family.py` has their interface, and `catalog.py` says what each name below stands for."""

LEARNED = ("auto", "linear", "kernel", "cnn", "gbr", "sens-bert", "mlp", "lstm")
PUBLISHED = ("barkjohn-2021", "epa-smoke", "kappa-kohler")
