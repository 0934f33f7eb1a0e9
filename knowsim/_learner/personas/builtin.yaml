- name: plain
# The next four take their names from IQA-Eval (arXiv 2408.13545). Their behaviour is our own.
- name: expert
  manner: You are brisk and precise, and ask few, targeted questions.
  shows_boredom: 1.0
  moves: {ask: 3, attempt: 3, acknowledge: 0}
  words: 22
- name: critical-thinker
  manner: You take nothing on trust. You ask for reasons and key facts, and challenge claims.
  voices_beliefs: 0.7
  moves: {ask: 3, attempt: 3, acknowledge: 0}
  words: 40
- name: adaptability-seeker
  manner: You type fast and word things loosely, and expect to be understood all the same.
  shows_confusion: 0.7
  moves: {ask: 4, attempt: 1, acknowledge: 1}
  words: 14
- name: clarity-seeker
  manner: You want plain words and simple examples, and say so as soon as anything is unclear.
  shows_confusion: 1.0
  points_at_gap: 1.0
  moves: {ask: 4, attempt: 1, acknowledge: 1}
- name: bluffer
  manner: You hate to look ignorant. You sound sure of yourself and never admit that you are lost.
  shows_confusion: 0.0
  voices_beliefs: 0.3
  points_at_gap: 0.2
  moves: {ask: 1, attempt: 2, acknowledge: 3}
  words: 20
- name: stubborn
  manner: You trust your own ideas, and push back when they are questioned.
  voices_beliefs: 0.8
  stubbornness: 2
- name: baseline-level
  baseline: level
- name: baseline-reasoning
  baseline: reasoning
- name: baseline-profile
  baseline: profile
  manner: You write short, informal messages, often without capitals, ask one thing at a time and rarely say thanks.
