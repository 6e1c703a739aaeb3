# The lasso of wwys discover, in glmnet: cross-validation by author, the fit, and 20 half samples.
# Prints CPU seconds, and the objective at wwys's penalty.
suppressMessages({library(glmnet); library(Matrix)})
setwd(commandArgs(TRUE)[1])
posts <- read.csv("posts.csv")
penalties <- scan("penalties.txt", quiet = TRUE)
chosen <- scan("chosen.txt", quiet = TRUE)
read_integers <- function(name) readBin(name, "integer", file.size(name) / 4)
x <- sparseMatrix(i = read_integers("rows.bin"), j = read_integers("columns.bin"), x = 1, index1 = FALSE,
                  dims = scan("shape.txt", quiet = TRUE))
lasso <- function(rows, lambda) {
  glmnet(x[rows, ], posts$y[rows], "binomial", weights = posts$weight[rows], lambda = lambda, standardize = FALSE)
}
authors <- max(posts$author) + 1
# glmnet can stall for many minutes below the chosen penalty, so it is spared that end of the path.
penalties <- penalties[penalties >= chosen]
set.seed(1)
took <- system.time({
  fold <- sample(rep_len(1:5, authors))[posts$author + 1]
  for (k in 1:5) predict(lasso(fold != k, penalties), x[fold == k, ])
  whole <- lasso(TRUE, penalties)
  for (r in 1:20) lasso(sample(rep_len(c(TRUE, FALSE), authors))[posts$author + 1], penalties)
})
beta <- coef(whole)[, ncol(coef(whole))]
eta <- as.vector(beta[1] + x %*% beta[-1])
objective <- weighted.mean(log1p(exp(eta)) - posts$y * eta, posts$weight) + chosen * sum(abs(beta[-1]))
cat(took[["user.self"]] + took[["sys.self"]], format(objective, digits = 12), "\n")
