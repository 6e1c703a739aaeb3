"""What every other subpackage needs: errors, label matching, progress and safe output."""
