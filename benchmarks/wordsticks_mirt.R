# Wordsticks in R mirt, with standard errors. Prints elapsed and CPU seconds.
#   Rscript benchmarks/wordsticks_mirt.R ANSWERS.csv
suppressMessages(library(mirt))
answers <- read.csv(commandArgs(TRUE)[1])
items <- ncol(answers)
model <- mirt.model(sprintf("slant = 1-%d\nvoice = 1-%d\nCONSTRAIN = (1-%d, a2)", items, items, items))
took <- system.time(mirt(answers, model, "graded", SE = TRUE, verbose = FALSE))
cat(took[["elapsed"]], took[["user.self"]] + took[["sys.self"]], "\n")
