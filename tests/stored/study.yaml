version: 1
title: Café talk
scale: [Wouldn't say, Might say, Would say]
phrases:
  fixed: [right 1, left 2]
  pool: [right 3, left 4, 1776, no, "très: woke", left 8]
  sample: 4
  right_anchor: right 1
contexts:
  friend:
  stranger: with someone you just met
  relative:
    ask_name: Which relative do you talk to most? Type a first name.
    wording: with {name}
control: friend
calibration: calibration.json
survey:
  layout: single
  consent: true
  sincerely: false
  dont_know: true
  language: EN
  questions:
    - ideology
    - attention
    - name: years
      text: How old are you?
      number: [16, 110]
      at_least: 18
      required: true
    - name: region
      text: Where do you live?
      choices: [North, South]
  after:
    - name: comfort
      text: How comfortable was that?
      choices: [Not at all, Somewhat, Very]
      ordered: true
      rises_with: outspokenness
  strata: [region]
  panel:
    id: PID
    complete: https://panel.example/done?id={id}
  text:
    next: Onward
data:
  missing: [-99]
analysis:
  covariates: [years, ideology]
  interact: true
  drop: [speeders, failed_checks]
  speeder_seconds: 20
  groups:
    camp:
      column: ideology
      levels: {liberal: [1, 2, 3], moderate: [4], conservative: [5, 6, 7]}
  by: [camp]
  moderators: [years]
  contrasts: [[relative, stranger]]
  equivalence: 0.25
  hypotheses:
    - {trait: outspokenness, context: stranger, expect: lower}
    - {trait: lexical_ideology, context: relative, of: spread, expect: different}
  validation:
    predictors: [ideology, years]
