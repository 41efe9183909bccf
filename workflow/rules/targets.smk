# Each study by name, the thesis's numbers from table2 to figure27, the analyses, and the crate.
for target_name, target in adapter.targets.items():

    rule:
        name:
            target_name
        input:
            adapter.files_of(target_name, target),

    getattr(rules, target_name).rule.docstring = target.description
