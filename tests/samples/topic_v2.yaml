format_version: 2
id: papelera
question: ¿Por qué no tengo más espacio después de borrar archivos?
source: Model-written.
language: es
units:
  - id: papelera
    concept: La papelera
    description: Un archivo borrado pasa 30 días en la papelera.
    source: ayuda/papelera.md
    quote: Los archivos que borras pasan a la papelera y se quedan allí **30 días**.
  - id: espacio
    concept: El espacio que ocupan los archivos borrados
    requires: [papelera]
