/**
 * Wordsticks log likelihood: P(y >= k) = logistic(gamma * alpha + beta - tau_k).
 *
 * With x = exp(gamma * alpha + beta), an answer between thresholds l and u has probability
 * x * (exp(u) - exp(l)) / ((x + exp(l)) * (x + exp(u))). Answers are grouped by phrase and
 * scale point, so each costs one exponential and one logarithm, and nothing cancels.
 *
 * @param who Respondent of each answer, sorted by phrase and then by scale point
 * @param first Where each group starts in `who`, and one past the end of the last
 * @param alpha Lexical ideology, by respondent
 * @param beta Outspokenness, by respondent
 * @param phrases A row for each phrase: its slant, then its increasing thresholds
 */
real wordsticks_log_likelihood(array[] int who, array[] int first, vector alpha, vector beta,
                               matrix phrases) {
  int K = cols(phrases);
  real total = 0;
  for (j in 1 : rows(phrases)) {
    for (k in 1 : K) {
      int start = first[(j - 1) * K + k];
      int n = first[(j - 1) * K + k + 1] - start;
      if (n > 0) {
        vector[n] eta = phrases[j, 1] * alpha[who[start : start + n - 1]]
                        + beta[who[start : start + n - 1]];
        vector[n] x = exp(eta);
        if (k == 1) {
          total += n * phrases[j, 2] - sum(log(x + exp(phrases[j, 2])));
        } else if (k == K) {
          total += sum(eta) - sum(log(x + exp(phrases[j, K])));
        } else {
          total += sum(eta) + n * log_diff_exp(phrases[j, k + 1], phrases[j, k])
                   - sum(log((x + exp(phrases[j, k])) .* (x + exp(phrases[j, k + 1]))));
        }
      }
    }
  }
  return total;
}
