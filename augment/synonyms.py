"""Words that can stand for each other in an investment policy without changing its class.

A general thesaurus will not do: it offers "bail" for "bond" and "profit" for "interest".
"""

SYNONYMS = [
    group.split()
    for group in """
    aims seeks intends endeavours, aim seek intend endeavour, aiming seeking intending,
    objective goal purpose, objectives goals, achieve attain obtain, achieving attaining obtaining,
    provide deliver offer, provides delivers offers, providing delivering offering,
    generate produce, generating producing, maximise maximize, outperform beat,
    primarily mainly principally predominantly chiefly mostly, primary main,
    normally ordinarily generally typically usually, normal ordinary usual, approximately roughly,
    companies corporations firms businesses enterprises, company corporation firm,
    stocks equities, investments holdings, instruments securities,
    countries nations, region area, regions areas, worldwide globally internationally,
    sectors industries, sector industry, located based situated, domiciled established,
    emerging developing, government sovereign, appreciation gains, returns results,
    adviser advisor manager, sub-adviser sub-advisor, strategy approach, strategies approaches,
    process method procedure, techniques methods, analysis research assessment,
    criteria standards, characteristics features attributes qualities, factors considerations,
    conditions circumstances, opportunities prospects, potential promise, risks uncertainties,
    includes comprises contains, include comprise contain, including comprising,
    consisting composed, uses employs utilises applies, use employ utilise apply,
    using employing utilising applying, used employed utilised applied,
    select choose pick, selects chooses picks, selected chosen picked, selecting choosing picking,
    buy purchase acquire, buys purchases acquires, buying purchasing acquiring,
    hold keep retain, holds keeps retains, maintain preserve, maintains preserves,
    maintaining preserving, track follow replicate mirror, tracks follows replicates mirrors,
    believes considers thinks, believed considered deemed judged, determined decided,
    expects anticipates, expected anticipated, identify find, identifies finds,
    focuses concentrates, focus concentrate, focusing concentrating, allocate assign,
    allocates assigns, reduce lessen, increase raise, enhance improve, limited restricted,
    engaged involved, listed quoted, denominated expressed, designed intended,
    measure gauge, measures gauges, represent reflect, represents reflects,
    consistent compatible, similar comparable, significant substantial considerable,
    broad wide, broadly widely, various assorted, range variety spectrum, types kinds,
    type kind, portion part proportion, mix blend combination, level degree, period horizon,
    periods horizons, attractive appealing, appropriate suitable, additional further,
    also additionally, through via, while whilst, throughout across, may can,
    fees charges, expenses costs, currently presently, regular steady, specific particular
    """.split(",")
]

SYNONYMS_OF = {word: [w for w in group if w != word] for group in SYNONYMS for word in group}
