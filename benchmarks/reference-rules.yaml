# The rules behind every figure on the reference funds. Load them with `kiidweb taxonomy load`,
# before or after the import. The definitions are model-written.
format: 1
taxonomies:
  - name: asset
    classes:
      - name: Equity
        definition: Invests mainly in the shares of listed companies.
      - name: Absolute return (equity)
        definition: Seeks a positive return in any market through long and short positions in equities.
      - name: Bond
        definition: Invests mainly in bonds and other fixed income debt securities.
      - name: Absolute return (bond)
        definition: Seeks a positive return in any market through long and short positions in bonds and
          credit.
      - name: Protected & guaranteed
        definition: Protects or guarantees all or part of the capital at a set date.
        merges:
          - Protected
          - Guaranteed
      - name: Absolute return (multi-strategy)
        definition: Seeks a positive return in any market through several strategies, using derivatives
          on rates, currencies and indices.
      - name: Mixed
        definition: Holds a mix of equities, bonds and cash, in fixed or flexible proportions.
      - name: Money market
        definition: Preserves capital and liquidity with deposits and short-term money market instruments.
      - name: Convertible
        definition: Invests mainly in convertible bonds, which can be exchanged for shares.
      - name: Commodity
        definition: Follows the price of commodities such as gold, oil or crops, often through futures.
    dropped:
      - Volatility
      - Currency
      - Hybrid bonds
    links:
      - [Equity, Absolute return (equity)]
      - [Bond, Absolute return (bond)]
  - name: geo_area
    classes:
      - name: Global
        definition: Invests worldwide, or across several regions.
      - name: North America
        definition: Invests mainly in the United States and Canada.
      - name: Europe
        definition: Invests mainly in Europe, including the euro area and the United Kingdom.
      - name: Asia-Pacific
        definition: Invests mainly in Asia and the Pacific, including Japan, China and Australia.
      - name: Emerging markets
        definition: Invests mainly in emerging and developing countries.
      - name: Latin America
        definition: Invests mainly in Latin America, including Brazil and Mexico.
  - name: sector
    classes:
      - name: Undefined
        definition: Holds bonds, cash or a mix of assets, for which a sector has little meaning.
        merges:
          - Not applicable
          - Not significant
      - name: Multi-sector
        definition: Invests in the shares of companies across many sectors.
      - name: Communications
        definition: Invests in telecommunications and communication services companies.
      - name: Consumer discretionary
        definition: Invests in discretionary consumer goods and services, such as retail, leisure and
          luxury.
      - name: Consumer staples
        definition: Invests in consumer staples, such as food, drink and household goods.
      - name: Ecology
        definition: Invests in companies that serve the environment, such as clean energy, water and recycling.
      - name: Energy
        definition: Invests in oil, gas and other energy companies.
      - name: Financials
        definition: Invests in banks, insurers and other financial companies.
      - name: Health care
        definition: Invests in health care, pharmaceutical and biotechnology companies.
      - name: Industrials
        definition: Invests in industrial companies, such as machinery, aerospace and transport.
      - name: Infrastructure
        definition: Invests in companies that own or run infrastructure, such as roads, airports and grids.
      - name: Natural resources
        definition: Invests in producers of natural resources, such as energy, metals, timber and crops.
      - name: Precious metals
        definition: Invests in companies that mine gold, silver and other precious metals.
      - name: Real estate
        definition: Invests in real estate companies and property investment trusts.
      - name: Technology
        definition: Invests in technology companies.
      - name: Utilities
        definition: Invests in electricity, gas and water utilities.
  - name: dimension
    classes:
      - name: Large cap
        definition: Invests mainly in large companies.
      - name: Mid cap
        definition: Invests mainly in medium-sized companies.
      - name: Mid & small cap
        definition: Invests in small and medium-sized companies.
      - name: Small cap
        definition: Invests mainly in small companies.
      - name: All cap
        definition: Invests in companies of any size.
      - name: Not applicable
        definition: Holds bonds or money market instruments.
    links:
      - [Large cap, Mid cap, Mid & small cap, Small cap]
  - name: style
    classes:
      - name: Growth
        definition: Buys companies whose earnings are expected to grow faster than average.
      - name: Growth & value
        definition: Blends growth and value stocks, or follows a broad equity index.
      - name: Value
        definition: Buys companies that look undervalued against their earnings, assets or dividends.
      - name: Not applicable
        definition: Holds bonds or money market instruments.
    links:
      - [Growth, Growth & value, Value]
  - name: maturity
    classes:
      - name: Ultra short
        definition: Holds very short-term debt, with a duration under one year.
      - name: Short term
        definition: Holds short-term bonds, with a duration of about one to three years.
      - name: Medium term
        definition: Holds intermediate-term bonds, with a duration of about three to seven years.
      - name: Long term
        definition: Holds long-term bonds, with a duration above seven years.
      - name: Not applicable
        definition: Holds shares or commodities.
    links:
      - [Ultra short, Short term, Medium term, Long term]
  - name: rating
    classes:
      - name: Investment grade
        definition: Holds bonds rated investment grade, BBB- or better.
      - name: All ratings
        definition: Holds bonds of any credit quality, both investment grade and high yield.
      - name: Speculative
        definition: Holds mainly high yield bonds, rated BB+ or lower.
      - name: Not applicable
        definition: Holds shares or commodities.
    links:
      - [Investment grade, All ratings, Speculative]
  - name: issuer
    classes:
      - name: Municipal
        definition: Holds tax-exempt municipal bonds of states and local authorities.
      - name: Government
        definition: Holds bonds issued by governments, their agencies and supranational bodies.
      - name: Corporate & government
        definition: Holds both government and corporate bonds.
      - name: Corporate
        definition: Holds bonds issued by companies.
      - name: Not applicable
        definition: Holds shares or commodities.
    links:
      - [Government, Corporate & government, Corporate]
      - [Government, Municipal]
