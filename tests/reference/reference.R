# Writes reference.json, which tests/test_against_r.py reads. Run it in this folder.
suppressMessages({library(estimatr); library(mirt); library(ordinal); library(jsonlite)})
d <- read.csv("study.csv")
d$context <- factor(d$context, c("friend", "stranger", "boss"))
arms <- function(fit) {
  rows <- tidy(fit)
  rows[match(c("contextstranger", "contextboss"), rows$term), c("estimate", "std.error", "p.value", "conf.low", "df")]
}
two_step <- list(
  plain = arms(lm_robust(beta ~ context + age + region, d)),
  weighted = arms(lm_robust(beta ~ context + age + region, d, weights = weight)),
  interacted = arms(lm_lin(beta ~ context, ~ age + region, d)),
  interacted_weighted = arms(lm_lin(beta ~ context, ~ age + region, d, weights = weight)),
  clustered = arms(lm_robust(beta ~ context + age + region, d, clusters = town)),
  everything = arms(lm_robust(beta ~ context + age + region + factor(block), d, weights = weight, clusters = town))
)

answers <- d[paste0("y", 0:7)]
phrases <- as.matrix(read.csv("phrases.csv"))
with_fixed_phrases <- function(values) {
  for (k in 1:4) {
    rows <- values$name == c("a1", "a2", "d1", "d2")[k]
    values$value[rows] <- cbind(phrases[, 1], 1, -phrases[, 2:3])[, k]
    values$est[rows] <- FALSE
  }
  values$est[grepl("^COV", values$name)] <- TRUE
  values
}
model <- mirt.model("alpha = 1-8\nbeta = 1-8\nCOV = alpha * beta")
fit <- function(data, means, ...) {
  values <- with_fixed_phrases(mirt(data, model, "graded", pars = "values", ...))
  values$est[grepl("^MEAN", values$name)] <- means
  mirt(data, model, "graded", pars = values, verbose = FALSE, TOL = 1e-6, quadpts = 49,
       technical = list(theta_lim = c(-8, 8), NCYCLES = 2000), ...)
}
by_arm <- lapply(split(answers, d$context), function(own) coef(fit(own, TRUE), simplify = TRUE)$means)
covariates <- data.frame(context = d$context, age = (d$age - 45) / 10)
regression <- fit(answers, TRUE, covdata = covariates, formula = ~ context + age)

pair <- droplevels(subset(d, context != "boss"))
logit <- clm(factor(y0) ~ context + factor(block), data = pair, weights = weight)

write_json(list(
  versions = list(estimatr = format(packageVersion("estimatr")), mirt = format(packageVersion("mirt"))),
  two_step = two_step, arm_means = by_arm,
  regression = unname(coef(regression, simplify = TRUE)$lr.betas[-1, ]),
  weighted_logit = unname(coef(logit)["contextstranger"])
), "reference.json", digits = 12, pretty = TRUE, auto_unbox = TRUE)
