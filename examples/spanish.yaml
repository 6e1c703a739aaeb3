# A study in Spanish. The phrases only illustrate the format: none has been tested on respondents.
title: Amigos y desconocidos
scale: [No lo diría, Quizá lo diría, Sí lo diría]
phrases:
  fixed: [justicia social, ideología de género, memoria histórica, unidad de España]
  pool:
    - violencia machista
    - emergencia climática
    - todes
    - fondos buitre
    - paguita
    - efecto llamada
    - infierno fiscal
    - progre
  sample: 6
  right_anchor: ideología de género
  assume:                     # guesses, for simulation and planning only; right is positive
    justicia social: -1.0
    memoria histórica: -1.3
    violencia machista: -1.2
    emergencia climática: -1.2
    todes: {slant: -1.8, thresholds: [1, 2.5]}
    fondos buitre: -0.8
    ideología de género: 1.6
    unidad de España: 1.3
    paguita: {slant: 1.5, thresholds: [0, 1.8]}
    efecto llamada: 1.1
    infierno fiscal: 1.4
    progre: 1.0
contexts:                     # each ends the prompt below
  amigo: con una amistad cercana, que le conoce muy bien
  desconocido: con alguien a quien acaba de conocer
control: amigo
survey:
  language: ES-ES
  dont_know: true
  text:
    title: Encuesta
    consent: |                # replace this with your approved text
      Esta encuesta forma parte de un estudio sobre cómo hablamos de política. Incluye palabras y expresiones que podrían resultarle ofensivas.

      La participación es voluntaria y puede dejarla en cualquier momento. ¿Acepta participar?
    agree: Acepto participar
    decline: No acepto participar
    prompt: Estas expresiones se oyen al hablar de política. ¿Usaría cada una {context}?
    sincerely: Cuente una expresión solo si la diría en serio. La ironía, las bromas y las citas no cuentan.
    phrase_question: ¿Diría «{phrase}» {context}?
    dont_know: No conozco esta expresión
    next: Siguiente
  questions:
    - name: ideologia
      text: En política, ¿dónde se situaría usted?
      choices: [Izquierda, Centroizquierda, Centro, Centroderecha, Derecha]
      ordered: true
      rises_with: right
    - name: edad
      text: ¿Cuántos años tiene?
      number: [18, 110]
analysis:
  covariates: [ideologia, edad]
