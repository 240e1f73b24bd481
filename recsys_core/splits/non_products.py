"""Items that look like no product, such as postage or a bank charge. Only a whole title counts."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

from recsys_core.data.dataset import Catalogue

LONGEST = 60  # characters
SAMPLED_IDS = 1000
MOST_SEARCHED = 100_000  # items. Among more, some title matches by chance
_YEAR = re.compile(r"\((18|19|20)\d\d")  # of a film
_NO_LETTERS = re.compile(r"[\W\d_]+")

# The patterns read lower-case letters. A space in them may be absent, as it is in an id.
_SPEED = (
    "(standard|express|next day|same day|overnight|priority|economy|international|domestic|"
    "overseas|worldwide|extra|additional|flat rate|free|local|tracked|return|saturday|uk|eu|us|"
    "(st|nd|first|second) class|dhl|ups|usps|fedex|dpd|royal mail)"
)
_CARRYING = "(postage|shipping|shipment|delivery|carriage|freight|courier|post)"
_SERVICE = (
    f"({_CARRYING}|handling|packing|packaging|bank|service|card|credit card|payment|transaction|"
    "processing|booking|admin|restocking|cancellation|small order|fuel|cod|customs|paypal|amazon|"
    "ebay|marketplace|(carrier |plastic |paper )?bag|gift wrap(ping)?)"
)
_CHARGE = "(fees?|charges?|surcharges?|costs?)"
SURE = (
    f"({_SPEED} )*(postage|shipping|{_SERVICE} {_CHARGE})",
    f"({_SPEED} )+(carriage|freight)",
    f"{_CARRYING} (and )?(packing|packaging|handling|insurance|protection|upgrade)( {_CHARGE})?",
    "p and p|gift wrap(ping)?( service)?|sales tax|surcharge|(adjust )?bad debt",
    "(manual|price|stock|inventory|balance|rounding) (adjustment|correction)s?",
    "(manual|order|staff|loyalty|volume) discount|discount code|manual (entry|item)",
    "(test|dummy|placeholder) (product|item|sku|article)|product test",
    "versand(kosten)?(pauschale)?|(porto|versand) (und )?verpackung|(express|standard) versand",
    "(liefer|fracht|porto|verpackungs)kosten|(bank|nachnahme|bearbeitungs)?gebühr(en)?",
    "mindermengenzuschlag|geschenkverpackung|test (artikel|produkt)",
    "frais (de port|de livraison|d (envoi|expédition)|de dossier|bancaires)|emballage cadeau",
    "(gastos|costes?|costos?) de env[ií]o|comisi[oó]n bancaria|produ(cto|to) de (prueba|teste)",
    "produit test|(spese|costi) di (spedizione|trasporto)|confezione regalo",
    "(taxa|custos?|portes) de (entrega|envio)|verzendkosten|koszty? (wysyłki|dostawy)",
    "(стоимость|услуга) доставки",
    "(追加|配|国際)?送料(金)?|(代引き?|代金引換|決済|振込|事務)?手数料|(ギフト)?ラッピング(料|代)",
    "(クーポン)?(値引き?|割引)|レジ袋|テスト商品|消費税|[运運邮郵]费|運費|快递费|手续费|(邮费|运费)?补差价?|测试商品",
    "배송비|수수료",
)
# A film, a song or a book may be called any of these.
DOUBTFUL = (
    f"({_SPEED} )*{_CARRYING}|manual|discounts?|samples?|test|adjust(ment)?s?|rounding|refund",
    "coupon|deposit|tax|vat|tip|gratuity|misc|miscellaneous|do not use",
    r"(\w+\s)?(postage|commission|fees?)",
    "porto|fracht|lieferung|rabatt|pfand|muster|livraison|remise|échantillons?|env[ií]o|portes",
    "descuento|muestras?|ajuste|spedizione|sconto|frete|desconto|korting|доставка|скидка",
    "サンプル|テスト|調整|ラッピング|折扣|할인",
)
_SURE, _DOUBTFUL = (
    re.compile("|".join(patterns).replace(" ", " ?")) for patterns in (SURE, DOUBTFUL)
)


class NonProducts:
    """By title, or by id where an item has none. An item is read when it is first asked about.

    A word such as "Delivery" needs a second sign: prices in the data, an id that is a word where
    most are codes, or an item in the catalogue that is surely no product.
    """

    def __init__(self, catalogue: Catalogue, has_prices: bool = False) -> None:
        self._ids, self._titles, self._has_prices = catalogue.item_ids, catalogue.titles, has_prices
        self._known: dict[int, bool] = {}

    def among(self, codes: Iterable[int]) -> list[int]:
        return [code for code in codes if self._is_one(code)]

    def _is_one(self, code: int) -> bool:
        if code not in self._known:
            letters = _letters(self._titles[code])
            is_doubtful = _DOUBTFUL.fullmatch(letters) and self._has_second_sign(code)
            self._known[code] = bool(is_doubtful or _SURE.fullmatch(letters))
        return self._known[code]

    def _has_second_sign(self, code: int) -> bool:
        item = self._ids[code]
        if not _has_digit(item) and self._ids_are_codes:
            return True
        if item == self._titles[code] and _has_digit(item) and self._ids_are_codes:
            return False  # such as TIP204, whose letters may stand for anything
        return self._has_prices or self._has_sure_one

    @cached_property
    def _ids_are_codes(self) -> bool:
        some = self._ids[:: 1 + len(self._ids) // SAMPLED_IDS]
        return sum(_has_digit(item) and " " not in item for item in some) > len(some) / 2

    @cached_property
    def _has_sure_one(self) -> bool:
        titles = self._titles if len(self._titles) <= MOST_SEARCHED else ()
        return any(_SURE.fullmatch(_letters(title)) for title in titles)


def _letters(title: str) -> str:
    if len(title) > LONGEST or _YEAR.search(title):
        return ""
    return _NO_LETTERS.sub(" ", unicodedata.normalize("NFKC", title).lower()).strip()


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
