# The eight taxonomies of Speranza (2025), with their merges, drops and near-miss links.
# The definitions are model-written. The keywords are switched off, because most policies that
# mention volatility do not invest in it.
format: 1
taxonomies:
  - name: asset
    classes:
      - name: Azionari
        definition: Invests mainly in the shares of listed companies.
      - name: Convertibili
        definition: Invests mainly in convertible bonds, which can be exchanged for shares.
      - name: Diversificati
        definition: Holds a mix of equities, bonds and cash, in fixed or flexible proportions.
      - name: Fondi Protetti e Garantiti
        definition: Protects or guarantees all or part of the capital at a set date.
        merges:
          - Fondi Protetti
          - Fondi Garantiti
      - name: Materie Prime
        definition: Follows the price of commodities such as gold, oil or crops, often through futures.
      - name: Monetari
        definition: Preserves capital and liquidity with deposits and short-term money market instruments.
      - name: Obbligazionari
        definition: Invests mainly in bonds and other fixed income debt securities.
      - name: Ritorno Assoluto (Azionari)
        definition: Seeks a positive return in any market through long and short positions in equities.
      - name: Ritorno Assoluto (Obbligazionari)
        definition: Seeks a positive return in any market through long and short positions in bonds and
          credit.
      - name: Ritorno Assoluto DTV
        definition: Seeks a positive return in any market through several strategies, using derivatives
          on rates, currencies and indices.
        merges:
          - Ritorno Assoluto
          - Ritorno Assoluto (Derivati)
          - Ritorno Assoluto (Tassi & Valute)
    dropped:
      - Obbligazioni Ibride
      - Tassi di Interesse
      - Valute
      - Volatilità
    links:
      - [Azionari, Ritorno Assoluto (Azionari)]
      - [Obbligazionari, Ritorno Assoluto (Obbligazionari)]
    keywords:
      - phrase: volatility
        points_to: Volatilità
        enabled: false
      - phrase: VIX
        points_to: Volatilità
        enabled: false
  - name: geo_area
    classes:
      - name: America del Nord
        definition: Invests mainly in the United States and Canada.
      - name: Asia – Pacifico
        definition: Invests mainly in Asia and the Pacific, including Japan, China and Australia.
      - name: Europa
        definition: Invests mainly in Europe, including the euro area and the United Kingdom.
      - name: Globale / Aree multiple
        definition: Invests worldwide, or across several regions.
    dropped:
      - America Latina
      - Africa, Area Araba, Medio Oriente
  - name: sector
    classes:
      - name: Abs/Mbs
        definition: Invests in asset-backed and mortgage-backed securities.
      - name: Beni di consumo complessivi
        definition: Invests in consumer companies of every kind, both staples and discretionary.
      - name: Beni di prima necessità
        definition: Invests in consumer staples, such as food, drink and household goods.
      - name: Consumi discrezionali
        definition: Invests in discretionary consumer goods and services, such as retail, leisure and
          luxury.
      - name: Ecologia e ambiente
        definition: Invests in companies that serve the environment, such as clean energy, water and recycling.
      - name: Energia / Materie prime
        definition: Invests in energy and raw materials producers.
      - name: Energia e Utility
        definition: Invests in energy companies and utilities.
      - name: Finanziari
        definition: Invests in banks, insurers and other financial companies.
      - name: Immobiliare
        definition: Invests in real estate companies and property investment trusts.
      - name: Industria
        definition: Invests in industrial companies, such as machinery, aerospace and transport.
      - name: Informatica
        definition: Invests in software, hardware and information technology services.
      - name: Infrastrutture
        definition: Invests in companies that own or run infrastructure, such as roads, airports and grids.
      - name: Materiali
        definition: Invests in makers of basic materials, such as chemicals, paper and cement.
      - name: Metalli preziosi & Minerali
        definition: Invests in companies that mine gold, silver and other precious metals.
      - name: Minerale / Metallurgico
        definition: Invests in mining and metals companies.
      - name: Non Definito
        definition: Holds bonds, cash or a mix of assets, for which a sector has little meaning.
        merges:
          - Non Significativo
          - Non Applicabile
      - name: Risorse Naturali
        definition: Invests in producers of natural resources, such as energy, metals, timber and crops.
      - name: Servizi sanitari
        definition: Invests in health care, pharmaceutical and biotechnology companies.
      - name: Settori Multipli
        definition: Invests in the shares of companies across many sectors.
      - name: Sicurezza
        definition: Invests in companies that provide safety and security, physical or digital.
      - name: Stile islamico
        definition: Invests in keeping with the principles of Shariah.
      - name: Tassi di interesse e valute
        definition: Takes positions on interest rates and currencies.
      - name: Tecnologia
        definition: Invests in technology companies.
      - name: Tecnologia / Media / Telecomunicazioni
        definition: Invests across technology, media and telecommunications.
      - name: Telecomunicazioni
        definition: Invests in telecommunications and communication services companies.
      - name: Tutti i settori ex Finanziari
        definition: Invests in every sector, excluding banks and other financial companies.
  - name: dimension
    classes:
      - name: Gigante
        definition: Invests in the very largest, mega cap companies.
      - name: Large Cap
        definition: Invests mainly in large companies.
      - name: Large & Mid Cap
        definition: Invests in large and medium-sized companies.
      - name: Mid Cap
        definition: Invests mainly in medium-sized companies.
      - name: Mid & Small Cap
        definition: Invests in small and medium-sized companies.
      - name: Small Cap
        definition: Invests mainly in small companies.
      - name: Non Definito
        definition: Invests in companies of any size.
        merges:
          - Non Significativo
          - All Cap
      - name: Non Applicabile
        definition: Holds bonds or money market instruments.
    links:
      - [Large Cap, Large & Mid Cap, Mid Cap, Mid & Small Cap, Small Cap]
      - [Large & Mid Cap, Non Definito]
  - name: style
    classes:
      - name: Growth
        definition: Buys companies whose earnings are expected to grow faster than average.
      - name: Growth & Value
        definition: Blends growth and value stocks, or follows a broad equity index.
      - name: Value
        definition: Buys companies that look undervalued against their earnings, assets or dividends.
      - name: Non Significativo
        definition: Holds some equities, with the style left to the manager.
      - name: Non Applicabile
        definition: Holds bonds or money market instruments.
    links:
      - [Growth, Growth & Value, Value]
      - [Growth & Value, Non Significativo]
  - name: maturity
    classes:
      - name: Breve Termine
        definition: Holds short-term bonds and money market instruments.
      - name: Breve–Medio Termine
        definition: Holds bonds of short to medium maturity.
        aliases:
          - Breve/Medio Termine
      - name: Medio Termine
        definition: Holds bonds of medium, or intermediate, maturity.
      - name: Medio–Lungo Termine
        definition: Holds bonds of medium to long maturity.
        aliases:
          - Medio/Lungo Termine
      - name: Lungo Termine
        definition: Holds long-dated bonds.
      - name: All Maturity
        definition: Holds bonds of any maturity.
      - name: Non Applicabile
        definition: Holds shares or commodities.
    dropped:
      - Non Significativo
    links:
      - [Breve Termine, Breve–Medio Termine, Medio Termine, Medio–Lungo Termine, Lungo Termine]
  - name: rating
    classes:
      - name: Classe di Rating Investment Grade
        definition: Holds bonds rated investment grade, BBB- or better.
      - name: Tutte le Classi di Rating (Speculative e Investment Grade)
        definition: Holds bonds of any credit quality, both investment grade and high yield.
      - name: Classe di Rating Speculativa
        definition: Holds mainly high yield bonds, rated BB+ or lower.
      - name: Non Significativo
        definition: Holds some bonds, with their credit quality left to the manager.
      - name: Non Applicabile
        definition: Holds shares or commodities.
    dropped:
      - Senza Rating
    links:
      - [Classe di Rating Investment Grade, Tutte le Classi di Rating (Speculative e Investment Grade),
        Classe di Rating Speculativa]
  - name: issuer
    classes:
      - name: Govern
        definition: Holds bonds issued by governments, their agencies and supranational bodies.
        merges:
          - Sovranazionali
          - Government
      - name: Corporate&Government
        definition: Holds both government and corporate bonds.
      - name: Corporate
        definition: Holds bonds issued by companies.
      - name: Non Definito
        definition: Holds shares or a mix of assets, for which the kind of bond issuer has little meaning.
        merges:
          - Non Applicabile
          - Non Significativo
    links:
      - [Govern, Corporate&Government, Corporate]
      - [Govern, Corporate]
