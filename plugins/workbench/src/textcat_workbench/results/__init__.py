"""What a project's rows come to: corrected counts, and each batch's quality statement."""
