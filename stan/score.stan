// Stage two: respondents' traits, with the phrases held fixed.
functions {
  #include include/wordsticks.stan
}
data {
  #include include/answers.stan
  matrix[J, K] phrases;
  real<lower=0> sigma;

  // Roughly where each posterior lies. This sets the sampler's units, not the posterior.
  vector[N] alpha_mean;
  vector[N] beta_mean;
  vector<lower=0>[N] alpha_scale;
  vector<lower=0>[N] beta_scale;
}
parameters {
  vector<offset=alpha_mean, multiplier=alpha_scale>[N] alpha;
  vector<offset=beta_mean, multiplier=beta_scale>[N] beta;
}
model {
  alpha ~ std_normal();
  beta ~ normal(0, sigma);
  target += wordsticks_log_likelihood(who, first, alpha, beta, phrases);
}
