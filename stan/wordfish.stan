// Wordfish (Slapin and Proksch 2008): counts are Poisson, with log mean a + b + u * v.
data {
  #include include/scaling.stan
}
parameters {
  #include include/positions.stan
}
model {
  matrix[N, J] eta = rep_matrix(a', N) + rep_matrix(b, J) + u * v';
  u ~ std_normal();
  v ~ normal(0, 3);
  a ~ normal(0, 10);
  b ~ normal(0, 10);
  target += sum(weight .* (y .* eta - exp(eta)));
}
