# Each study by name, the thesis's numbers from table2 to figure27, the analyses, and the crate.
for target, files in targets.named(plan).items():

    rule:
        name:
            target
        input:
            files,
