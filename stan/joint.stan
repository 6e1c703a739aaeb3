// Follows and words together: each cell is Bernoulli, with log odds a + b + u * v.
data {
  #include include/scaling.stan
  array[J] int<lower=1, upper=S> source;
  vector[4 * S] prior_centre;
  vector<lower=0>[4 * S] prior_scale;
}
parameters {
  #include include/positions.stan
  // For each source: the mean of a, and the log s.d. of a, b and v.
  vector<offset=prior_centre, multiplier=prior_scale>[4 * S] prior;
}
model {
  matrix[S, 4] own = to_matrix(prior, S, 4);
  matrix[N, S] activity = to_matrix(b, N, S);
  matrix[N, J] eta = rep_matrix(a', N) + activity[ : , source] + u * v';
  own[ : , 1] ~ normal(0, 5);
  to_vector(own[ : , 2 : 4]) ~ normal(0, 1.5);
  u ~ std_normal();
  a ~ normal(own[source, 1], exp(own[source, 2]));
  v ~ normal(0, exp(own[source, 4]));
  for (s in 1 : S) {
    activity[ : , s] ~ normal(0, exp(own[s, 3]));
  }
  target += sum(weight .* (y .* eta - log1p_exp(eta)));
}
