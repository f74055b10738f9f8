"""Tests of joint independence. Nothing here knows of graphs."""
