import pytest

from nerc.corpus import Corpus
from nerc.rules.language import recognise_language

TEXTS = {
    "en": "The council said that it would not close the school before the end of the year.",
    "es": "El consejo dijo que no cerrará la escuela antes del final de este año por las obras.",
    "nl": "De raad zei dat hij de school niet voor het einde van het jaar zal sluiten.",
    "de": "Der Rat sagte, dass er die Schule nicht vor dem Ende des Jahres schließen wird.",
    "fr": "Le conseil a dit que la ville ne fermera pas cette école avant la fin du mois.",
    "pt": "O conselho disse que não vai fechar a escola antes do fim do ano com as obras.",
    "it": "Il consiglio ha detto che non chiuderà la scuola prima della fine di questo anno.",
    "da": "Rådet sagde, at det ikke vil lukke skolen før slutningen af året, og det er godt.",
    "sv": "Rådet sade att det inte ska stänga skolan före slutet av året, och det är bra.",
    "fi": "Valtuuston mukaan koulua ei suljeta ennen vuoden loppua, ja se on hyvä asia.",
    "und": "Rada powiedziała, że nie zamknie szkoły przed końcem roku.",
}


@pytest.mark.parametrize(("lang", "text"), [*TEXTS.items(), ("und", ""), ("und", "12 34")])
def test_recognises(lang, text):
    assert recognise_language(Corpus.from_texts([text])) == lang


def test_one_shared_word_does_not_make_a_language():
    assert recognise_language(Corpus.from_texts(["Batho le bana le dikgomo. " * 50])) == "und"
