package io.snowmint.shop;

import io.snowmint.spring.SnowmintId;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.SelectKey;

@Mapper
interface Notes {
  @Insert("INSERT INTO note VALUES (#{id})")
  void add(Note note);

  @Insert("<script>INSERT INTO note VALUES "
      + "<foreach collection='list' item='it' separator=','>(#{it.id})</foreach></script>")
  void addAll(List<Note> notes);

  @Insert("<script>INSERT INTO note VALUES "
      + "<foreach collection='pad.notes' item='it' separator=','>(#{it.id})</foreach></script>")
  void addNotesOf(@Param("pad") Pad pad);

  @Insert("INSERT INTO note VALUES (#{id})")
  @SelectKey(statement = "SELECT 7", keyProperty = "id", before = true, resultType = Long.class)
  void addWithSelectedKey(Note note);

  class Note {
    @SnowmintId("orders")
    Long id;
  }

  record Pad(List<Note> notes, List<Note> drafts) {}
}
