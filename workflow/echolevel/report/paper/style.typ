// The paper's look, and how it sets the tables and figures that it is handed.

#let results = json(bytes(sys.inputs.results))

#let paper(title, body) = {
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: 2.2cm, y: 2.2cm), numbering: "1")
  set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "gb")
  set par(justify: true)
  set heading(numbering: "1.1")
  show heading: set block(above: 1.3em, below: 0.8em)
  show heading: set text(size: 12pt)
  show raw: set text(size: 8.5pt)
  show figure.caption: caption => align(left, text(size: 9pt, caption))
  show figure.where(kind: table): table => {
    show figure.caption: block.with(sticky: true)
    table
  }
  // Letters and Roman numerals, because a figure's own title has its number in the thesis.
  show figure.where(kind: image): set figure(numbering: "A")
  show figure.where(kind: table): set figure(numbering: "I")
  show figure.where(kind: table): set figure.caption(position: top)
  align(center, text(size: 18pt, weight: "bold", title))
  body
}

#let subtitle(body) = align(center, block(width: 88%, below: 1.5em, par(justify: false, body)))
#let abstract(body) = pad(x: 1cm, text(size: 10pt, body))

#let listed(words) = words.join(", ", last: " and ")
#let percent(share) = str(calc.round(100 * share)) + "%"
#let found(part) = results.sentences.at(part, default: ()).join(" ")
#let has(part) = results.tables.at(part).len() > 0

#let verdict-colours = (supported: rgb("#0072b2"), contradicted: rgb("#b34700"))

#let cell(value) = {
  if value in verdict-colours { return text(fill: verdict-colours.at(value), weight: "bold", value) }
  show regex("\[-?[\d.]+, -?[\d.]+\]"): set text(size: 7.5pt, fill: luma(80))
  value
}

// The first `words` columns hold text, and the rest numbers. A long table may break across pages.
#let tabled(part, caption, words: 1, columns: auto, floats: true) = {
  for (index, (head, ..rows)) in results.tables.at(part).enumerate() {
    let count = head.len()
    show figure: set block(breakable: not floats)
    let shown = figure(kind: table, caption: caption, placement: if floats { auto }, {
      set text(size: 9pt, hyphenate: false)
      set par(justify: false, leading: 0.45em)
      table(
        columns: if columns == auto { count } else { columns },
        align: (x, _) => if x < words { left } else { right },
        stroke: none,
        inset: (x: 5pt, y: 2.6pt),
        table.hline(stroke: 0.7pt),
        table.header(..head.map(strong)),
        table.hline(stroke: 0.4pt),
        ..for row in rows {
          if type(row) == str { (table.cell(colspan: count, emph(row)),) } else { row.map(cell) }
        },
        table.hline(stroke: 0.7pt),
      )
    })
    [#shown#label(part + "-" + str(index))]
  }
}

#let drawn(part, caption, narrow: false) = if part in results.figures {
  let picture = image(results.figures.at(part), width: if narrow { 72% } else { 92% })
  [#figure(picture, caption: caption, placement: auto)#label(part)]
}

// Points to those of the named tables and figures that the study has.
#let see(..parts) = {
  let labels = for part in parts.pos() {
    if part in results.figures { (part,) }
    range(results.tables.at(part, default: ()).len()).map(index => part + "-" + str(index))
  }
  if labels != () [ (#listed(labels.map(name => ref(label(name)))))]
}
