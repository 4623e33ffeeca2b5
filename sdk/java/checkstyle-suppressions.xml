<?xml version="1.0"?>
<!DOCTYPE suppressions PUBLIC "-//Checkstyle//DTD SuppressionFilter Configuration 1.2//EN"
    "https://checkstyle.org/dtds/suppressions_1_2.dtd">
<suppressions>
  <!-- Debian's version takes {@code} for a block tag. Google's style allows it on one line. -->
  <suppress checks="SingleLineJavadoc" files="."/>
</suppressions>
