int<lower=2> N; // authors
int<lower=2> J; // accounts or words
int<lower=1> S; // sources
matrix<lower=0>[N, J] y;
matrix<lower=0>[N, J] weight; // of each cell's likelihood; 0 where an author lacks the source

// The fast fit's estimates and errors. These set the sampler's units, not the posterior.
vector[N] u_centre;
vector<lower=0>[N] u_scale;
vector[N * S] b_centre;
vector<lower=0>[N * S] b_scale;
vector[J] a_centre;
vector<lower=0>[J] a_scale;
vector[J] v_centre;
vector<lower=0>[J] v_scale;
