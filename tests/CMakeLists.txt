# One folder for each kind of check. IOLOOP_STAGES lists the stages that this build tests.

