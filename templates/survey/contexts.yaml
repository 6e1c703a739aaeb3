# The contexts of Schulz (2025).
friend:
  wording: with a close friend, who knows you very well
stranger:
  wording: with someone you just met, who doesn't know you too well
most_liberal:
  ask_name: Of all the people you talk to, who is the most liberal? Type a first name or initials.
  wording: with {name}
most_conservative:
  ask_name: Of all the people you talk to, who is the most conservative? Type a first name or initials.
  wording: with {name}
twitter:
  wording: on Twitter
facebook:
  wording: on Facebook
