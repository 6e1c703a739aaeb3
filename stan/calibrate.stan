// Stage one: phrases and respondents together.
//
// The sampler moves on axes along which the marginal fit says the posterior is standard normal.
// The map from those axes is fixed and its Jacobian is included, so it changes the speed and not
// the posterior.
functions {
  #include include/wordsticks.stan
}
data {
  #include include/answers.stan

  // The natural parameters, and where each item finds its own. J counts items: a phrase, as one
  // study asked it. wwys/numerics/parameters.py has the layout.
  int<lower=1> P; // free parameters
  int<lower=P> Q; // natural parameters; the last is sigma
  vector[Q] held; // the value of each that is fixed, and 0 for the rest
  array[K - 1, Q] int<lower=1, upper=P + 1> terms; // what each sums; P + 1 is nothing
  array[P] int<lower=1, upper=Q> estimated;
  vector<lower=0>[P] prior_sd;
  array[K, J] int<lower=1, upper=Q> slots; // slant, then thresholds
  array[4, J] int<lower=1, upper=Q> frames; // its study's two means, stretch and shear

  vector[P] mode; // of the free parameters
  matrix[P, P] root; // a square root of their covariance
  vector[P] logged; // 1 where a free parameter is a logarithm

  // Each respondent's posterior at that mode: mean, and Cholesky factor of the covariance.
  vector[N] alpha_mean;
  vector[N] beta_mean;
  vector[N] alpha_scale;
  vector[N] beta_lean;
  vector[N] beta_scale;

  // How those means follow the phrases along the first R axes, where they follow them most.
  int<lower=1, upper=P> R;
  matrix[N, R] alpha_follows;
  matrix[N, R] beta_follows;
  // How the posteriors' shape follows them: log width along u, lean, and log width along v.
  matrix[3, P] shape_follows;
}
parameters {
  vector[P] z;
  vector[N] u;
  vector[N] v;
}
model {
  vector[P] free = mode + root * z;
  vector[P + 1] values = append_row(free .* (1 - logged) + exp(free .* logged) .* logged, 0);
  vector[Q] natural = held;
  for (m in 1 : K - 1) {
    natural += values[terms[m]];
  }
  vector[J] slant = natural[slots[1]];
  vector[J] shift = slant .* natural[frames[1]] + natural[frames[2]];
  matrix[J, K] phrases;
  phrases[ : , 1] = slant .* natural[frames[3]] + natural[frames[4]];
  for (k in 2 : K) {
    phrases[ : , k] = natural[slots[k]] - shift;
  }

  vector[3] shape = shape_follows * z;
  vector[N] across = exp(shape[1]) * u;
  vector[N] up = shape[2] * u + exp(shape[3]) * v;
  vector[N] alpha = alpha_mean + alpha_scale .* across + alpha_follows * z[1 : R];
  vector[N] beta = beta_mean + beta_lean .* across + beta_scale .* up + beta_follows * z[1 : R];

  target += N * (shape[1] + shape[3]); // Jacobian of the respondents' map
  target += dot_product(logged, free); // Jacobian of the gaps and of sigma
  target += normal_lupdf(natural[estimated] | 0, prior_sd);
  target += std_normal_lupdf(alpha);
  target += normal_lupdf(beta | 0, natural[Q]);
  target += wordsticks_log_likelihood(who, first, alpha, beta, phrases);
}
