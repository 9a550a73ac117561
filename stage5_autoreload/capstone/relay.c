/* The relay is yours to write, from main on. README.md says what it must do. */
