// All ranks call each of these.
#ifndef QUOIN_TESTS_MPI_CASES_H
#define QUOIN_TESTS_MPI_CASES_H

void check_models(void);
void check_systems(void);
void check_failures(void);

#endif
