// The spatial following model (Barbera 2015): the log odds of a follow are a + b - gamma * (u - v)^2.
data {
  #include include/scaling.stan
  vector[6] prior_centre;
  vector<lower=0>[6] prior_scale;
}
parameters {
  #include include/positions.stan
  // The mean of a; the log s.d. of a, b and v; the mean of v; and log gamma.
  vector<offset=prior_centre, multiplier=prior_scale>[6] prior;
}
model {
  real gamma = exp(prior[6]);
  matrix[N, J] eta = rep_matrix((a - gamma * square(v))', N) + rep_matrix(b - gamma * square(u), J)
                     + (2 * gamma * u) * v';
  prior ~ normal(0, [5, 1.5, 1.5, 1.5, 2, 1.5]');
  u ~ std_normal();
  a ~ normal(prior[1], exp(prior[2]));
  b ~ normal(0, exp(prior[3]));
  v ~ normal(prior[5], exp(prior[4]));
  target += sum(y .* eta - log1p_exp(eta));
}
