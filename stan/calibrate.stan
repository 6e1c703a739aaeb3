// Stage one: phrases and respondents together.
//
// The sampler moves on axes along which the marginal fit says the posterior is standard normal.
// The map from those axes is fixed and its Jacobian is included, so it changes the speed and not
// the posterior.
functions {
  #include include/wordsticks.stan

  // Free parameters, phrase by phrase, to a slant and increasing thresholds in each row.
  matrix phrase_table(vector free, int J, int K) {
    matrix[K, J] by_phrase = to_matrix(free[1 : J * K], K, J);
    matrix[J, K] phrases;
    phrases[ : , 1] = by_phrase[1]';
    phrases[ : , 2] = by_phrase[2]';
    for (k in 3 : K) {
      phrases[ : , k] = phrases[ : , k - 1] + exp(by_phrase[k]');
    }
    return phrases;
  }
}
data {
  #include include/answers.stan
  real<lower=0> slant_prior_sd;
  real<lower=0> threshold_prior_sd;
  real<lower=0> sigma_prior_sd;

  vector[J * K + 1] mode; // of the free parameters; the last is log(sigma)
  matrix[J * K + 1, J * K + 1] root; // a square root of their covariance
  vector[J * K + 1] logged; // 1 where a free parameter is a logarithm

  // Each respondent's posterior at that mode: mean, and Cholesky factor of the covariance.
  vector[N] alpha_mean;
  vector[N] beta_mean;
  vector[N] alpha_scale;
  vector[N] beta_lean;
  vector[N] beta_scale;

  // How those means follow the phrases along the first R axes, where they follow them most.
  int<lower=1, upper=J * K + 1> R;
  matrix[N, R] alpha_follows;
  matrix[N, R] beta_follows;
  // How the posteriors' shape follows them: log width along u, lean, and log width along v.
  matrix[3, J * K + 1] shape_follows;
}
parameters {
  vector[J * K + 1] z;
  vector[N] u;
  vector[N] v;
}
model {
  vector[J * K + 1] free = mode + root * z;
  matrix[J, K] phrases = phrase_table(free, J, K);
  real sigma = exp(free[J * K + 1]);
  vector[3] shape = shape_follows * z;
  vector[N] across = exp(shape[1]) * u;
  vector[N] up = shape[2] * u + exp(shape[3]) * v;
  vector[N] alpha = alpha_mean + alpha_scale .* across + alpha_follows * z[1 : R];
  vector[N] beta = beta_mean + beta_lean .* across + beta_scale .* up + beta_follows * z[1 : R];

  target += N * (shape[1] + shape[3]); // Jacobian of the respondents' map
  target += dot_product(logged, free); // Jacobian of the gaps and of sigma
  target += normal_lupdf(phrases[ : , 1] | 0, slant_prior_sd);
  target += normal_lupdf(to_vector(phrases[ : , 2 : K]) | 0, threshold_prior_sd);
  target += normal_lupdf(sigma | 0, sigma_prior_sd);
  target += std_normal_lupdf(alpha);
  target += normal_lupdf(beta | 0, sigma);
  target += wordsticks_log_likelihood(who, first, alpha, beta, phrases);
}
