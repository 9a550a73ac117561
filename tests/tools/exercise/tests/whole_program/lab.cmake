add_lab(FILES later.c OWN_MAIN later)
