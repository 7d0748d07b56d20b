"""One study for each island. `read_a_batch.py` reads the folder that this writes."""

from pathlib import Path

import partita

sizes = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
batch = partita.run(Path(__file__).with_name("penguins.csv"), by="island", columns=sizes, method="kmeans", k="2..4")
batch.write("islands")

print(batch)
print(batch["Dream"].clusters[["cluster", "size", "stability"]])
