"""Seeded exports of a shop, in the languages of each code page."""

import random

# The header, then the words that product names are made of.
WORDS = {
    "pounds": ("customer,product", "Mug Lantern Red White Heart Bag Vintage Gift Voucher Set"),
    "french": ("client,produit", "Crème brûlée Thé vert Café moulu Pâté Gâteau épicé Bœuf Sel"),
    "german": ("Kunde,Artikel", "Müsli Käse Größe Weißbier Tasse Bürste Öl Brot Gewürz Tee"),
    "spanish": ("cliente,producto", "Jamón Piña Azúcar Café Limón Pequeño Aceite Pan Atún Sal"),
    "japanese": (
        "会員ID,商品名",
        "緑茶 ほうじ茶 セット 国産 詰め合わせ タオル 送料無料 醤油 ギフト",
    ),
    "kanji": ("user,item", "緑茶 国産 醤油 味噌 特選 北海道産 牛乳 食器 洗剤 業務用"),
    "hiragana": ("user,item", "りんご もも いちご そば うどん みかん"),
    "katakana": ("user,item", "タオル コーヒー シャンプー ボールペン ノート ケース ブラック"),
    "half-width": ("user,item", "ﾀｵﾙ ｺｰﾋｰ ｼｬﾝﾌﾟｰ ﾎﾞｰﾙﾍﾟﾝ ﾉｰﾄ ｹｰｽ ﾌﾞﾗｯｸ ﾁｮｺﾚｰﾄ"),
    "symbols": (
        "会員ID,商品名",
        "【送料無料】 ㈱山田 ①号 Ｔシャツ ＸＬ ★特価★ ﾀｵﾙ 髙級 ５００ｍｌ Ⅱ",
    ),
    "chinese": ("user,item", "绿茶 手机壳 不锈钢 保温杯 儿童 运动鞋 纯棉 毛巾 包邮 新款"),
    "korean": ("user,item", "녹차 수건 세트 국내산 무료배송 커피 운동화 어린이 선물 김치"),
    "russian": ("user,item", "Чай зелёный Кружка Набор полотенец Кофе молотый Сыр Хлеб детский"),
    "capitals": ("user,item", "ЧАЙ КРУЖКА НАБОР КОФЕ МОЛОКО СЫР ХЛЕБ МАСЛО САХАР"),
}
CODE_PAGES = {
    "cp1252": ["pounds", "french", "german", "spanish"],
    "cp932": ["japanese", "kanji", "katakana", "half-width", "symbols", "hiragana"],
    "euc-jp": ["japanese", "kanji", "katakana"],
    "gb18030": ["chinese"],
    "cp949": ["korean"],
    "cp1251": ["russian", "capitals"],
}


def product_list(language, rows, seed=0):
    """The text of an export, and the product in each of its rows."""
    draw = random.Random(seed)
    header, words = WORDS[language]
    names = [" ".join(draw.sample(words.split(), draw.randint(1, 3))) for _ in range(rows)]
    if language == "pounds":
        step = draw.choice([1, 10, rows])
        names[::step] = [f"{name} £{draw.randint(1, 50)}" for name in names[::step]]
    return "".join([f"{header}\n", *(f"u{n},{name}\n" for n, name in enumerate(names))]), names
