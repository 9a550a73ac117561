/* The program is yours to write, from main on. */
