# Friends against social media, for a paid panel. Only people who post are randomized, within
# each platform, and their own platform is piped into the prompt.
title: Friends and platforms
scale: [Wouldn't say, Might say, Would say]
phrases:
  fixed: [systemic racism, big government, human rights, America first]
  pool: [climate crisis, equity, safe space, eat the rich, patriot, illegal alien, MAGA, thug]
  sample: 6
  right_anchor: America first
contexts:
  friend:
  online: on {platform}
control: friend
survey:
  layout: single
  dont_know: true
  panel:
    id: PROLIFIC_PID
    complete: https://example.org/complete?id={id}
    screened_out: https://example.org/screened-out
  questions:
    - name: age
      text: How old are you, in years?
      number: [1, 110]
      at_least: 18
    - name: platform
      text: Which of these do you use most?
      choices: [Facebook, Twitter, Neither]
      continue_if: [Facebook, Twitter]
    - name: posts
      text: Do you ever post about politics on {platform}?
      choices: [Yes, No]
    - ideology
    - attention
  eligible: {posts: Yes}
  strata: [platform]
  after:
    - name: comments
      text: Is there anything that you would like to tell us?
analysis:
  covariates: [age, ideology]
  drop: [failed_checks]
