"""The methods that make samples."""

from enum import StrEnum


class Method(StrEnum):
    SWAP = "swap"
    DEFINITION = "definition"
    STA_AEDA = "sta+aeda"
    AEDA = "aeda"
    EDA = "eda"
    STA = "sta"
    AEDA_EDA = "aeda+eda"
    BACKTRANSLATION = "backtranslation"
    GPT1 = "gpt1"
    GPT2 = "gpt2"

    @property
    def invents(self) -> bool:
        """Whether a sample is a new fund of another class than its source, with its own name."""
        return self in (Method.SWAP, Method.DEFINITION)

    @property
    def paraphrases(self) -> bool:
        """Whether a provider rewords the source's policy."""
        return self in (Method.BACKTRANSLATION, Method.GPT1, Method.GPT2)

    @property
    def needs_provider(self) -> bool:
        return self.paraphrases or self is Method.DEFINITION

    @property
    def noise(self) -> "Method":
        """The offline method that makes whatever samples are still needed after the paraphrases."""
        return Method.STA_AEDA if self.paraphrases else self

    @property
    def label(self) -> str:
        names = {
            "swap": "Concept swap",
            "definition": "From the definition",
            "backtranslation": "Back-translation",
            "gpt1": "GPT 1→1",
            "gpt2": "GPT 4→2",
        }
        return names.get(self, self.upper().replace("+", " + "))

    @property
    def description(self) -> str:
        return {
            "swap": (
                "Takes a fund of a large class and swaps the words that decide its class, in the "
                "name and the policy. A technology fund becomes a utilities fund."
            ),
            "definition": (
                "A language model writes new funds from a class's definition, in the languages "
                "and styles of your own funds."
            ),
            "sta+aeda": "Half of the samples come from STA, and half from AEDA.",
            "aeda": "Inserts punctuation at random places, and keeps every word.",
            "eda": "Replaces, inserts, swaps or deletes a few words.",
            "sta": "Edits a few words, and keeps those that identify the class.",
            "aeda+eda": "Half of the samples get punctuation, and half inserted or swapped words.",
            "backtranslation": "Translates a policy into Arabic, Greek or Russian, and back.",
            "gpt1": "A language model rewords one policy.",
            "gpt2": "A language model writes two new policies from four policies of one class.",
        }[self]


PUBLISHED_DRIFT = {
    Method.BACKTRANSLATION: 0.026,
    Method.AEDA: 0.04,
    Method.GPT1: 0.04,
    Method.GPT2: 0.04,
    Method.EDA: 0.08,
}
