"""The bundled workflows. They use only `signoff.kit`, like anyone's graphs."""
