from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.compress.language import identify_languages

RUSSIAN = "Мы вернём ваши деньги, если вы сегодня напишете нашему менеджеру. "


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Your parcel is waiting, please pay the fee today.", "en"),
        ("𝐘𝐨𝐮𝐫 𝐩𝐚𝐫𝐜𝐞𝐥 𝐢𝐬 𝐰𝐚𝐢𝐭𝐢𝐧𝐠 for you", "en"),
        (RUSSIAN, "ru"),
        (RUSSIAN + "Apple iPhone Pro Max https://shop.example/the/best/offer", "ru"),
        ("Ваш рахунок заблоковано, зателефонуйте нам сьогодні.", "uk"),
        ("您的账户已被冻结，请联系客服 WhatsApp", "zh"),
        ("您的帳戶已被凍結，請聯繫客服", "zh"),
        ("アカウントが停止されました。確認してください。", "ja"),
        ("계정이 정지되었습니다", "ko"),
        ("", "unknown"),
        ("12 345 !!! 🙂", "unknown"),
        ("https://shop.example/offer", "unknown"),
        ("თქვენი ანგარიში დაბლოკილია OK", "unknown"),
        ("Home About Contact Sign in " * 20 + RUSSIAN * 60, "ru"),
        ("1234 " * 400 + RUSSIAN + "1234 " * 900, "ru"),
    ],
    ids=lambda value: value[:12],
)
def test_labels(text, label):
    assert identify_languages([text])[0].label == label


def test_a_shared_word_is_less_sure_than_a_sentence():
    word, sentence = identify_languages(["банк", RUSSIAN])
    assert word.probability < 0.7 < 0.95 < sentence.probability


@pytest.mark.slow
@given(st.lists(st.text(), max_size=4))
def test_a_text_does_not_depend_on_its_batch(texts):
    found = identify_languages(texts)
    assert found == [identify_languages([text])[0] for text in texts]
    assert all(0 <= each.probability <= 1 and each.bits >= 0 for each in found)


def test_the_model_is_small():
    assert len((files("deepsift.compress") / "languages.npz").read_bytes()) <= 2_500_000
