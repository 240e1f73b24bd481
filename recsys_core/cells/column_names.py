"""What columns are called, in English, Japanese and a few other languages."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from recsys_core.cells.limits import MAX_COLUMNS
from recsys_core.errors import InputError

_ID = "(id|ids|no|nr|num|number|code|key|idx|index|番号|コード|nummer)"
_NAME = "(name|title|description|名|名称)"
_USER = (
    "(user|usr|customer|cust|client|member|visitor|account|reviewer|rater|shopper|buyer|person|"
    "profile|player|reader|listener|viewer|subscriber|student|kunde|kunden|nutzer|benutzer|"
    "utilisateur|usuario|cliente|ユーザー?|顧客|会員|利用者|お客様|用户)"
)
_ITEM = (
    "(item|product|prod|movie|film|book|song|track|artist|album|article|game|app|anime|video|"
    "business|restaurant|hotel|recipe|course|content|joke|stock|artikel|produkt|produit|producto|"
    "商品|アイテム|映画|作品|製品|書籍|楽曲)"
)
CURRENCY_CODES = (
    "usd|eur|gbp|jpy|cny|inr|cad|aud|nzd|chf|sek|nok|dkk|pln|czk|huf|ron|rub|uah|brl|mxn|ars|clp|"
    "cop|krw|twd|hkd|sgd|myr|thb|idr|php|vnd|pkr|aed|sar|ils|zar|ngn|egp"
)
_QUANTITY = (
    f"(order(ed)?|line|sales?|purchased?|{_ITEM})?(quantity|qty|units)(sold|ordered|purchased)?|"
    "menge|anzahl|stückzahl|quantit[ée]|qt[ée]|cantidad|(購入|販売|売上|注文)?(数量|個数)|購入数"
)
_MONEY_END = (
    "(paid|net|gross|netto|brutto|ht|ttc|(in|ex)c?l?(vat|tax)|税込み?|税抜き?)?"
    f"(in)?({CURRENCY_CODES}|euros?|dollars|cents|円|元)?"
)
_SUM = "(amount|amt|total|totalamount|subtotal|value|revenue|sales|totalprice)"
_LINE_AMOUNT = (
    f"(line|lineitem|row|item|product|ext|extended){_SUM}|(line|ext|extended)price|"
    "positions(betrag|wert|summe)|明細金額"
)
_ORDER_TOTAL = (
    f"(order|invoice|basket|cart|receipt|bill|grand){_SUM}|(rechnungs|bestell)(betrag|wert)"
)
_ORDER_NUMBER = f"({_ID}|ref|reference)"

# For each role, the best kind of name comes first.
PATTERNS = {
    "user": (f"{_USER}{_ID}|{_ID}{_USER}|uid", f"{_USER}s?", f"{_USER}{_NAME}|e?mail"),
    "visitor": (
        f".*({_USER}|session|visit|anon(ymous)?|pseudo|cookie|device|browser|distinct|guest|"
        f"sitzung|セッション|訪問者|端末|会话)(uu|gu)?{_ID}|"
        "session|cookie|sid|cid|vid|uuid|guid|fingerprint|セッション",
    ),
    "item": (
        f"{_ITEM}{_ID}|{_ID}{_ITEM}|iid|sku|(parent)?asin|isbn(1[03])?|品番",
        f"{_ITEM}s?",
        f"{_ITEM}{_NAME}|title|タイトル|品名",
    ),
    "rating": (
        f"({_USER}|{_ITEM}|review|star|my|your)?(ratings?|stars?|score)(value|\\d*)|overall|"
        "bewertung|valoración|評価値?|評価点|評点|点数|星|レーティング|スコア|评分",
        "label|liked?|isliked?|click(ed)?|purchased|target|value|rate|grade|vote|いいね",
    ),
    "prediction": (
        "scores?|pred(s|ictions?)?|predicted(rating|score|value)?|pred(rating|score)|y(hat|pred)|"
        "est(imate)?|prob(a|ability)?|chance|スコア|予測値?",
    ),
    "rank": ("rank(ing)?|position|順位",),
    "part": ("part|split",),
    "count": (
        "quantity|qty|count|cnt|plays|playcount|listens|views|clicks|purchases|weight|menge|"
        "数量|個数|回数|再生回数|購入数",
    ),
    "quantity": (_QUANTITY,),
    "units": (
        f"{_QUANTITY}|lineitem(quantity|qty)|quantit[àa]|quantidade|aantal|ilość|количество|수량",
        "(total|net|shipped|invoiced|billed)(quantity|qty|units)|(quantity|qty|units)(shipped|bought|"
        "invoiced|billed|total)|(n|no|num|number)(of)?(items|units)|(item|product|unit)s?(count|sold)",
        "count|cnt|purchases|pieces|pcs|stück|点数",
    ),
    "bought": ("(is|has|was)?(purchased?|bought|ordered)|buy|購入",),
    "price": (
        f"((sales?|sell(ing)?|sold|final|discounted|actual|paid|purchase)(unit)?price|pricepaid)"
        f"{_MONEY_END}",
        f"((net|gross|{_ITEM})?unit(price|amount)|price(each|perunit|peritem)|(einzel|stück)preis|"
        f"prixunitaire|pre(cio|[çc]o|zzo)unit[aá]rio|(販売|商品|税込|税抜)?単価|单价|단가){_MONEY_END}",
        f"((lineitem|net|gross|{_ITEM})?price|(verkaufs|netto|brutto)?preis|prix|pre(cio|[çc]o|zzo)|"
        f"prijs|pris|cena|цена|(販売|商品|税込|税抜)?価格|値段|价格|가격){_MONEY_END}",
        f"(list|retail|regular|original|base|current)price{_MONEY_END}",
    ),
    "amount": (
        f"({_LINE_AMOUNT}){_MONEY_END}",
        f"(net(sales?)?(amount|revenue|sales|total|value)|amountpaid|paidamount){_MONEY_END}",
        "((total|gross)?(sales?|purchase|transaction|payment)?(amount|amt|revenue|sales|spend)|totalspent|"
        "(sub)?total|total(price|value)|(sales?|purchase|transaction|payment)(value|total)|turnover|"
        "amountspent|gmv|umsatz|(gesamt)?betrag|gesamtpreis|summe|montant(total)?|importe?(total)?|"
        "importo|monto|(valor|prix|precio)total|bedrag|сумма|(売上|購入|販売|合計|税込|税抜)?金額|"
        f"売上高?|小計|金额|销售额|금액){_MONEY_END}",
        f"({_ORDER_TOTAL}){_MONEY_END}",
    ),
    "money or count": ("(total)?(amount|amt|sales)",),
    "line amount": (f"({_LINE_AMOUNT}){_MONEY_END}",),
    "order total": (f"({_ORDER_TOTAL}){_MONEY_END}",),
    "sum": (".*(total|amount|amt|revenue|umsatz|gesamt|summe|betrag|合計|金額).*",),
    "currency": (
        "(price|order|transaction)?currency(code|iso|id)?|ccy|währung|devise|moneda|moeda|valuta|"
        "通貨|币种",
    ),
    "order id": (
        "(sales?|purchase)?orderid",
        f"(sales?|purchase)?(order|invoice){_ORDER_NUMBER}|(bestell|auftrags|rechnungs){_ID}|"
        f"(id|n|no|num|num[ée]ro)(de)?(commande|facture|pedido|factura|ordine)|(pedido|commande){_ID}|"
        f"(注文|受注|伝票|订单|주문)({_ID}|号|编号|번호)",
        f"(transaction|trans|txn|tx|basket|receipt|ticket|bill|purchase|sales?|checkout|booking|"
        f"beleg|bon|取引|レシート){_ORDER_NUMBER}",
        "order|invoice|transaction|basket|receipt|bestellung|rechnung|commande|facture|pedido",
    ),
    "event": (
        "(user)?(event|action|behaviou?r|interaction|activity)(type|name|kind)?|"
        "(type|kind)of(event|action|interaction)|ereignis|aktion|[ée]v[ée]nement|evento|acci[oó]n|"
        "(イベント|アクション|行動)(名|種別|種類|タイプ)?|行为(类型)?",
    ),
    "time": (
        "(unix)?(timestamp|datetime|date|time)(utc|ms)?|ts|datum|zeit|fecha|日時|日付|タイムスタンプ|时间",
        "(?!release|birth|signup|publi|day|play|watch|dwell|run|candidate)"
        ".*(timestamp|date|time|日時)|(created|rated|updated|reviewed)(at|on)?|(購入|注文|評価)日",
        "date(of|de)?(order|purchase|sale|invoice|visit|commande|achat)(e?d)?|"
        "(order|purchase|sale|invoice|visit)(day|dt)|(ordered|purchased|sold|viewed)(at|on)|"
        "(bestell|kauf|rechnungs)datum|(受注|売上|販売|取引|利用|伝票|来店)(日|日付|年月日)|年月日",
    ),
    "clock": (".*(timeofday|clock|hour|uhrzeit|heure|hora|時刻)|時間",),
    "money": (
        "(sub|grand|order|line)?total(usd|eur|gbp|jpy)?|"
        ".*(price|cost|amount|revenue|spend|sales|discount|tax|margin|profit|preis|"
        "betrag|umsatz|rabatt|prix|montant|precio|importe|価格|単価|金額|値段|売上|价格|金额)s?"
        "(usd|eur|gbp|jpy|net|gross|each|pct|percent)?",
    ),
    "title": (f"{_ITEM}?(title|name|名)|タイトル|品名|titel|titre", f"{_ITEM}?description"),
    "item name": (
        f"{_ITEM}s?(label)?|({_ITEM}|display|full|short|original|primary|english)(name|title)|"
        "(name|title)(en|ja|jp|de|fr|es)|label|headline|名称|名前|書名|題名|品目|书名|标题|상품명|제목|"
        "nom|nome|nombre|naam|t[ií]tulo|titolo|bezeichnung|libell[ée]|d[ée]signation|название",
    ),
    "attribute": (
        ".*(author|director|artist|actor|cast|writer|publisher|brand|maker|manufacturer|seller|"
        "vendor|supplier|studio|developer|colou?r|size|address|comment|review|note|summary|plot|"
        "overview|synopsis|tagline|著者|監督|出版社|メーカー|備考)s?(name|名)?",
    ),
    "id": (_ID,),
    "key": (f"({_USER}|{_ITEM})?(id|ref|reference|code|key|コード)({_ID})?|sku|ean|upc|品番",),
    "row number": ("|no|nr|n|(row|line)(no|num|number|id)?|seq|sno|idx|(sort)?order|連番|行",),
    "list": (".*(genres?|tags?|categories|keywords|class|ジャンル|タグ)",),
    "code": (
        f".*{_ID}|zip.*|post(al)?code|郵便番号|"
        "city|country|region|state|store|occupation|brand|category|type|department",
    ),
    "unnamed": (r"column\d+|unnamed\d+|index",),
    "total": (
        "(grand|sub)?totals?|sum|summe|gesamt|gesamtergebnis|average|avg|mean|合計|総計|平均",
    ),
}


_WEAKEST_FIRST = [
    (role, rank, re.compile(pattern))
    for role, patterns in PATTERNS.items()
    for rank, pattern in enumerate(patterns)
][::-1]


@lru_cache(maxsize=2 * MAX_COLUMNS)
def plain(name: str) -> str:
    """Without case, spacing, punctuation, a note in brackets, or RecBole's `:type`."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r":(token|float)(_seq)?$|\(.*\)|\[.*\]|[\W_]", "", name)


@lru_cache(maxsize=2 * MAX_COLUMNS)
def _ranks(name: str) -> dict[str, int]:
    bare = plain(name)
    return {role: rank for role, rank, pattern in _WEAKEST_FIRST if pattern.fullmatch(bare)}


def closeness(name: str, role: str) -> int | None:
    """0 for the best kind of name for the role, higher for weaker ones, None for no match."""
    return _ranks(name).get(role)


def suits(name: str, *roles: str) -> bool:
    return not _ranks(name).keys().isdisjoint(roles)


def best_named(names: list[str], role: str) -> list[str]:
    """The names that suit the role best: several if they suit it equally."""
    ranks = {name: rank for name in names if (rank := closeness(name, role)) is not None}
    best = min(ranks.values(), default=None)
    return [name for name, rank in ranks.items() if rank == best]


def column_called(names: Sequence[str], wanted: str) -> str | None:
    """The column that the user means, whatever its letter case and spacing."""
    if wanted in names:
        return wanted
    matches = [name for name in names if plain(name) == plain(wanted)]
    return matches[0] if len(matches) == 1 and plain(wanted) else None


def find_column(names: list[str], wanted: str, option: str) -> str:
    if (found := column_called(names, wanted)) is None:
        raise InputError(f"There is no column called {wanted!r}.", option, names)
    return found
