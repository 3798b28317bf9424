"""What every feature does with a study: drafts, inputs, workflows and outputs; and the library of studies."""
