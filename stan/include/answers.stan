int<lower=1> N; // respondents
int<lower=1> J; // phrases
int<lower=2> K; // scale points
array[J * K + 1] int<lower=1> first; // see wordsticks_log_likelihood
array[first[J * K + 1] - 1] int<lower=1, upper=N> who;
